direction = "backward"
initial = set()

def meet(a, b):
    return a | b

def transfer(block, live):
    for inst in reversed(block.instructions):
        live.discard(inst)
        if inst.opcode != "phi":
            live.update([v for v in inst.operands if type(v) in ("instruction", "argument")])
    return live

def edge(source, target, live):
    return live | set([v for phi in target.phis for v, block in phi.incoming if block == source and not v.isConstant])
