# 8 points: it hoists a division or load that the loop would have skipped.

def run(f):
    for loop in f.loops:
        preheader = loop.insertPreheader()
        for inst in loop.instructions:
            if inst.opcode == "phi" or inst.isTerminator or inst.mayHaveSideEffects:
                continue
            if inst.opcode == "load" and any([mayModify(other, inst) for other in loop.instructions]):
                continue
            if not any([loop.contains(operand) for operand in inst.operands]):
                inst.moveBefore(preheader.terminator)
