"""Functions from a page's HTML to records. They send and store nothing."""
