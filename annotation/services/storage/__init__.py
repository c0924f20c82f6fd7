"""Stored files, in a folder or a bucket, and the files that commands read and write."""
