# Sharing one step of a large node among the threads that have nothing else to do.

# It does the items from `first` to `end` of a step, in the scratch space of whichever thread runs it.
ctypedef int (*TaskFunction)(Workspace*, const void* details, intp first, intp end) except -1 nogil


cdef class Task:
    """A step, with all that must outlive it if the thread that asked for it fails."""

    cdef TaskFunction function
    cdef bytes details
    cdef object owner


cdef int call_for_help(
    Workspace* space, TaskFunction function, const void* details, size_t size, intp n_items
) except -1 with gil:
    cdef Task task = Task()
    worker = <object>space.owner
    task.function, task.details, task.owner = function, (<const char*>details)[:size], worker
    worker.delegate(worker, task, n_items)


cdef inline bint is_shared(const Workspace* space, const Node* node, intp work) noexcept nogil:
    return space.has_helpers and work >= node.plan.work_worth_sharing


cdef inline int run_task(
    Workspace* space, bint shares, TaskFunction function, const void* details, size_t size, intp n_items
) except -1 nogil:
    """Do all of a step's items. `details` points to `size` bytes.

    Whatever those point to must belong to this worker or to the job, and not be on the C stack.
    """
    if shares:
        return call_for_help(space, function, details, size, n_items)
    return function(space, details, 0, n_items)
