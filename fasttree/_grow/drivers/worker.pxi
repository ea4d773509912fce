# The grower as Python drives it: a worker for each thread, and the open nodes that pass between them.

cdef class OpenNode:
    """Owns a node between one worker and the next."""

    cdef Node* node
    cdef Job job

    def __dealloc__(self):
        free_node(self.node)

    cdef Node* release(self) except NULL:
        cdef Node* node = self.node
        if node == NULL:
            raise ValueError("This node has already been grown.")
        self.node = NULL
        return node


cdef class Worker(WorkspaceOwner):
    """One thread's hands.

    `delegate(worker, task, n)` must have each of a task's `n` items done by some worker's `help_with`.
    """

    cdef readonly Job job
    cdef readonly object delegate
    cdef object sample
    cdef Rows view  # of it
    cdef RecordArena* passing  # for records that are soon written out

    def __init__(self, Job job, report=None, delegate=None):
        self.job, self.report, self.delegate = job, report, delegate
        self.space.has_helpers, self.space.arena = delegate is not None, job.add_arena()
        self.passing = job.add_arena()

    @property
    def paths(self):
        return {name for bit, name in enumerate(PATHS) if self.space.paths >> bit & 1}

    @property
    def finished_rows(self):
        return self.space.finished_rows

    cdef OpenNode adopt(self, Node** slot):
        cdef OpenNode owner = OpenNode()
        owner.job, owner.node, slot[0] = self.job, slot[0], NULL
        return owner

    def take_sample(self, sample):
        self.sample, self.view = sample, view_sample(sample)

    def make_root(self, sample):
        """The root, and whether it may be split."""
        self.take_sample(sample)
        with nogil:
            self.job.load_root(&self.space, self.view, NULL)
            is_open = initialise(&self.space, self.space.current, False)
        return self.adopt(&self.space.current), is_open

    def help_with(self, Task task, intp first, intp end):
        task.run(&self.space, first, end)

    def grow(self, OpenNode start, offer=None, intp offer_rows=INT32_MAX):
        """Finish a subtree, depth first.

        While others wait on the stack, a node of `offer_rows` rows is first passed to `offer`, which returns
        whether another thread takes it.
        """
        cdef Workspace* space = &self.space
        cdef Node** slot = push_slot(space)
        slot[0] = start.release()
        with nogil:
            while take_open_node(space, 0):
                if space.current.rows.n >= offer_rows and has_open_nodes(space):
                    with gil:
                        start = self.adopt(&space.current)
                        if offer(start):
                            continue
                        space.current = start.release()
                grow_current(space)

    def grow_alone(self, OpenNode root):
        """Grow a whole tree of two-way splits, and return its nodes."""
        cdef FlatTree tree = FlatTree(self.job)
        self.space.current = root.release()
        with nogil:
            grow_into(tree, self.job, &self.space, self.passing)
        return tree.nodes()

    def grow_anew(self, uint64_t seed, counts):
        """The same for the sample, in place of the last tree. Any `counts` weigh all the table's rows."""
        cdef Workspace* space = &self.space
        cdef const double* weights = <double*>data_of(counts)
        cdef FlatTree tree = FlatTree(self.job)
        with nogil:
            empty_arena(&space.arena.blocks)
            space.arena.made = self.passing.made = RecordCounts(0, 0, 0, 0)
            memset(&self.job.root, 0, sizeof(Record))
            self.job.root.rows, space.finished_rows = self.view.n, 0
            self.job.take_seed(seed)
            self.job.load_root(space, self.view, weights)
            if not initialise(space, space.current, False):
                close_node(space, &space.current)
            grow_into(tree, self.job, space, self.passing)
        return tree.nodes()

    def collapse(self, observed_values):
        """Finish a tree of Release 8."""
        with nogil:
            collapse(&self.space, &self.job.root)
        move_thresholds(&self.space, &self.job.root, observed_values)

    def prune(self, sample, double confidence, double z, bint raises):
        cdef Workspace* space = &self.space
        cdef Record* root = &self.job.root
        self.take_sample(sample)
        self.job.load_root(space, self.view, NULL)
        cdef OpenNode rows = self.adopt(&space.current)
        cdef Node tally = rows.node[0]
        tally.rows.weights = tally.rows.shares = tally.stats  # not NULL, as its counts are not whole
        cdef Pruner pruner
        memset(&pruner, 0, sizeof(pruner))
        pruner.space, pruner.tally, pruner.confidence = space, &tally, confidence
        pruner.z, pruner.raises = z, raises
        with nogil:
            prune(&pruner, root, rows.node)

    def describe_search(self, OpenNode owner, bint is_open, bint every_cut, observed_values):
        return describe_search(&self.space, owner.node, is_open, every_cut, observed_values)

    def nodes(self):
        cdef FlatTree tree = FlatTree(self.job)
        tree.expect(self.job.count_records(), self.job.root.rows, self.job.root.rows)
        with nogil:
            tree.write(&self.job.plan, NULL)
        return tree.nodes()
