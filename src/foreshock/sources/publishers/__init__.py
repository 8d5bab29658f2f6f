"""One module for each publisher of indicators: its addresses, reader, lag and licence."""
