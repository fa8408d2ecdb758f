"""`drivelike serve`: plans over HTTP."""
