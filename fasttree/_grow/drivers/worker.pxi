# The grower as Python drives it: a worker for each thread, and the open nodes that pass between them.

cdef class OpenNode:
    """Owns a node between one worker and the next."""

    cdef Node* node

    def __dealloc__(self):
        free_node(self.node)


cdef class Worker(WorkspaceOwner):
    """One thread's part in a job. It owns the records that it makes.

    `delegate(worker, task, n)` must have each of a task's `n` items done by some worker's `help_with`.
    """

    cdef readonly Job job
    cdef readonly object delegate
    cdef RecordArena arena
    cdef Arena passing  # for records that are soon written out

    def __init__(self, Job job, report=None, delegate=None):
        self.job, self.report, self.delegate = job, report, delegate
        self.space.has_helpers, self.space.arena = delegate is not None, &self.arena

    def __dealloc__(self):
        while self.space.scratch.waiting.used:
            free_node(leave_heap(&self.space.scratch.waiting).node)
        free_arena(&self.arena.blocks)
        free_arena(&self.passing)

    @property
    def paths(self):
        return {name for bit, name in enumerate(PATHS) if self.space.paths >> bit & 1}

    @property
    def share_done(self):
        return self.space.finished_rows / self.job.n_rows

    def help_with(self, Task task, intp first, intp end):
        with nogil:
            task.function(&self.space, &task.node, first, end)

    cdef int open_root(self, Rows rows) except -1 nogil:
        """Start a tree, in place of any other. The root is left current, unless it is a leaf."""
        empty_arena(&self.arena.blocks)
        memset(self.arena.made, 0, sizeof(self.arena.made))
        memset(&self.job.root, 0, sizeof(Record))
        self.space.finished_rows = 0
        self.job.load_root(&self.space, rows)
        if not initialise(&self.space, self.space.current, False):
            close_node(&self.space, &self.space.current)

    def grow_alone(self, uint64_t seed, const double[::1] weights=None):
        """Grow a whole tree of two-way splits. Any `weights` stand in for the sample's."""
        cdef FlatTree tree = FlatTree(self.job)
        cdef Rows rows = self.job.sample
        if weights is not None:
            rows.weights = <double*>&weights[0]
        with nogil:
            self.job.take_seed(seed)
            self.open_root(rows)
            grow_into(tree, self.job, &self.space, &self.passing)
        return tree.nodes()

    def grow(self, OpenNode start, offer, intp n_rows):
        """Finish a subtree depth first, or the whole tree if `start` is None.

        While others wait on the stack, a node of `n_rows` rows is first passed to any `offer`, which
        returns whether another thread takes it.
        """
        cdef Workspace* space = &self.space
        if start is not None:
            space.current, start.node = start.node, NULL
        with nogil:
            if start is None:
                self.open_root(self.job.sample)
            while take_open_node(space, 0):
                if offer is not None and space.current.rows.n >= n_rows and space.open_nodes.used:
                    with gil:
                        start = OpenNode()
                        start.node, space.current = space.current, NULL
                        if offer(start):
                            continue
                        space.current, start.node = start.node, NULL
                grow_current(space)

    def finish(self, helpers=(), observed_values=None):
        """The nodes that this worker and its helpers have grown, collapsed and pruned as the policy asks."""
        cdef FlatTree tree = FlatTree(self.job)
        if self.job.plan.choice == RELEASE8:
            with nogil:
                collapse(&self.space, &self.job.root)
            move_thresholds(&self.space, &self.job.root, observed_values)
        if self.job.policy.confidence is not None:
            with nogil:
                self.job.load_root(&self.space, self.job.sample)
            prune(&self.space, &self.job.root, self.job.policy)
            close_node(&self.space, &self.space.current)
        for helper in helpers:
            for item in range(<intp>N_ITEMS):
                self.arena.made[item] += (<Worker?>helper).arena.made[item]
        with nogil:
            tree.expect(self.arena.made, 1, 1)
            tree.write(&self.job.plan, NULL)
        return tree.nodes()
