"""Take the tags out of a file without touching its coded sound or picture. One module for each container.

Each keeps what it knows a decoder to need, and leaves out the rest. FFmpeg and Pillow cannot do this job: they do not
report what they skip, and they write a file anew even when it holds nothing to remove.
"""
