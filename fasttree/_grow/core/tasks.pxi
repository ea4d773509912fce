# Sharing one step of a large node among the threads that have nothing else to do.

# It does the items from `first` to `end` of a step, in the scratch space of whichever thread runs it.
ctypedef int (*TaskFunction)(Workspace*, const Node*, intp first, intp end) except -1 nogil


cdef class Task:
    """A step. It keeps alive the worker that owns the node's memory, in case that worker's thread fails."""

    cdef TaskFunction function
    cdef Node node
    cdef object owner


cdef int run_task(Workspace* space, TaskFunction step, const Node* node, intp n, intp work) except -1 nogil:
    """Do a step's `n` items, which read about `work` cells."""
    if not space.has_helpers or work < node.plan.work_worth_sharing:
        return step(space, node, 0, n)
    with gil:
        task = Task()
        task.function, task.node, task.owner = step, node[0], <object>space.owner
        task.owner.delegate(task.owner, task, n)
