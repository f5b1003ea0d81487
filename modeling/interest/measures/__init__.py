"""The measures, each in a file.

To add one, write a file like productivity.py and list its `CURVE` here. It is then a key of every
record and a column of every table.
"""

from modeling.interest.measures import contextuality, grammaticality, productivity, unexpectedness

CURVES = (unexpectedness.CURVE, grammaticality.CURVE, productivity.CURVE, contextuality.CURVE)
