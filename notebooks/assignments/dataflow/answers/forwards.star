# 2 points: it goes through a block from the top, so a value that is defined and then used there seems live into it.

direction = "backward"
initial = set()

def variables(values):
    return set([v for v in values if type(v) in ("argument", "instruction")])

def meet(a, b):
    return a | b

def transfer(block, live):
    for inst in block.instructions:
        live.discard(inst)
        if inst.opcode != "phi":
            live |= variables(inst.operands)
    return live

def edge(source, target, live):
    return live | variables([v for phi in target.phis for v, block in phi.incoming if block == source])
