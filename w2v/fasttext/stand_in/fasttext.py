"""What `import fasttext` finds in a worker process. It puts `w2v.fasttext` in its own place in `sys.modules`."""

from w2v.fasttext import register

register()
