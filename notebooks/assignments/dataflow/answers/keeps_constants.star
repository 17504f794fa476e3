# 6 points: it takes every operand but a block for a variable, so constants and globals are live too.

direction = "backward"
initial = set()

def variables(values):
    return set([v for v in values if type(v) != "block"])

def meet(a, b):
    return a | b

def transfer(block, live):
    for inst in reversed(block.instructions):
        live.discard(inst)
        if inst.opcode != "phi":
            live |= variables(inst.operands)
    return live

def edge(source, target, live):
    return live | variables([v for phi in target.phis for v, block in phi.incoming if block == source])
