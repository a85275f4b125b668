"""From a folder of downloads to each submission's source files, and what is known of its author."""
