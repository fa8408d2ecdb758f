"""Files and tables, read into days and written from plans."""
