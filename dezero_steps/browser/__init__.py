"""What the live website runs in a visitor's browser, on Pyodide: a notebook's kernel, in small.

`stand_ins/` goes on the path there. It takes the place of the three libraries that the lessons
import and a browser lacks, so that the lessons and the rest of this package run unchanged.
"""
