# 0 points: a pass that does nothing is right, and no more.

def run(f):
    pass
