"""What people read: the terminal report and the site."""
