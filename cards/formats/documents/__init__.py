"""Programs that turn a Word or PDF file on standard input into Markdown. They load no Django."""
