"""What all three apps share: errors, text, JSON, uploads and stored files."""
