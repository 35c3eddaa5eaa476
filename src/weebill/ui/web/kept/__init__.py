"""What the page keeps in the user's data folder: conversations, uploads, corrections and taught models."""
