# 8 points: it takes two pointers with different names to be apart.

def may_move(inst, loop):
    if inst.opcode == "load" and inst.pointer in [other.pointer for other in loop.instructions if other.opcode == "store"]:
        return False
    return inst.isSafeToSpeculate or (inst.isBinaryOp or inst.opcode == "load") and loop.isGuaranteedToExecute(inst)

def run(f):
    for loop in f.loops:
        preheader = loop.insertPreheader()
        for inst in loop.instructions:
            if may_move(inst, loop) and not any([loop.contains(operand) for operand in inst.operands]):
                inst.moveBefore(preheader.terminator)
