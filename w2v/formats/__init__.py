"""Reading and writing the files of vectors, models and test sets, and writing any file safely."""
