"""From words at places on a page, as in a PDF or a scan, to paragraphs and tables in reading order."""
