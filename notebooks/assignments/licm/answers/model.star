# 10 points: loop-invariant code motion, which hoists what gives the same value on every trip.

def obstacle(inst, loop):
    """Says why inst must stay in the loop, or gives None."""
    for operand in inst.operands:
        if loop.contains(operand):
            return "its operand %s is computed in the loop" % operand
    if inst.opcode == "load":
        return load_obstacle(inst, loop)
    if inst.isSafeToSpeculate:
        return None
    if inst.isBinaryOp and loop.isGuaranteedToExecute(inst):
        return None  # a division that traps would have trapped anyway
    return "it may trap, or have an effect"

def load_obstacle(inst, loop):
    if not inst.isSimple:
        return "it is volatile or atomic"
    for other in loop.instructions:
        if mayModify(other, inst):
            return "`%s` may change what it reads" % other.text
    if loop.isGuaranteedToExecute(inst) or isSafeToLoad(inst, loop.preheader):
        return None
    return "the loop may never reach it, and its address may be bad"

def run(f):
    for loop in f.loops:  # inner loops come first
        step("%s" % loop)
        if not loop.insertPreheader():
            continue
        for inst in loop.instructions:  # each definition comes before its uses
            if inst.opcode == "phi" or inst.isTerminator:
                continue
            why = obstacle(inst, loop)
            if why:
                stays(inst, why)
            else:
                count("Hoisted")
                inst.moveBefore(loop.preheader.terminator, "it is the same on every trip")
