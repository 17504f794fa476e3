# 7 points: it takes a phi for an ordinary instruction, so each operand seems live along every edge.

direction = "backward"
initial = set()

def variables(values):
    return set([v for v in values if type(v) in ("argument", "instruction")])

def meet(a, b):
    return a | b

def transfer(block, live):
    for inst in reversed(block.instructions):
        live.discard(inst)
        live |= variables(inst.operands)
    return live
