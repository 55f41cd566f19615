"""The way from an LMS's download of submissions to the files that it takes back."""
