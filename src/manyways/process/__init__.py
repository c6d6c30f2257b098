"""What lets threads and forked processes share the library. It needs only the standard library."""
