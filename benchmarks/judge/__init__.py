"""The default judge's labelled answers, and the script that fits and scores it."""
