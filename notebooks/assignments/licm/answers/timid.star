# 3 points: it is right, but looks only at arithmetic in innermost loops that have a preheader.

def run(f):
    for loop in f.loops:
        if loop.subLoops or not loop.preheader:
            continue
        for inst in loop.instructions:
            if inst.isSafeToSpeculate and not any([loop.contains(operand) for operand in inst.operands]):
                inst.moveBefore(loop.preheader.terminator)
