# The search among one node's tests: which are still open, and the best so far.

cdef enum:
    CELLS_A_CHECK = 1 << 22  # a few milliseconds of work


cdef Weighed DONE = Weighed(INT64_MAX, 0, 0)  # marks a lane as off the shortlist


@cython.final
cdef class Trial:
    """A test that is being weighed, with the stretch that it will halve."""

    cdef Stretch stretch
    cdef int32_t cut
    cdef readonly tuple test
    cdef readonly Py_ssize_t left_leaves, right_leaves
    cdef readonly Py_ssize_t left_rows, right_rows  # that a leaf needs in the bounds; see `Frontier.relaxed`


@cython.final
cdef class Frontier:
    """`limit` falls as trees are found. Unless the search `is_exact`, it takes bounds for values.

    Of tests of equal value, an exact search ends with the first by `place_of`, in whatever order it weighs
    them. That is why threads and first guesses cannot change the tree.
    """

    cdef Node node
    cdef Heap heap
    cdef set trials
    cdef readonly bint is_exact
    cdef Py_ssize_t n_leaves, min_rows
    cdef int64_t steepness, best_place
    cdef readonly int64_t limit
    cdef Stretch best  # as a stretch of one cut
    cdef object tree

    def __cinit__(
        self, Node node, int depth, int n_leaves, Py_ssize_t min_rows, int64_t limit, bint is_exact
    ):
        cdef int32_t most = 1 << (depth - 1), left_leaves, axis
        cdef Weighed start = Weighed(PRICE, PRICE, 0), end = Weighed(PRICE, PRICE, node.base)
        self.node, self.trials, self.is_exact = node, set(), is_exact
        self.n_leaves, self.min_rows = min(n_leaves, 2 * most), min_rows
        self.steepness, self.limit, self.best_place = node.table.steepness, limit, -1
        if limit <= 2 * PRICE:
            return
        node.rank_columns()
        for axis in range(node.n_axes):
            for left_leaves in range(max(1, self.n_leaves - most), min(most, self.n_leaves - 1) + 1):
                push(
                    &self.heap,
                    Stretch(0, axis, left_leaves, node.axes[axis].first, node.axes[axis].last, start, end),
                )

    def __dealloc__(self):
        free(self.heap.items)

    @property
    def is_finished(self):
        return not (self.heap.n or self.trials)

    @property
    def n_open(self):
        """The number of tests that wait to be weighed or ruled out."""
        return sum([self.heap.items[i].high - self.heap.items[i].low + 1 for i in range(self.heap.n)])

    @property
    def found(self):
        """The best tree, whose value is `limit`, or None if there is none yet."""
        if self.best_place < 0:
            return None
        if self.tree is not None:  # one of depth 2 is never offered, since its test says all
            return self.tree
        return (self.best.axis, self.best.low), self.best.left_leaves, self.n_leaves - self.best.left_leaves

    def bound(self):
        """On every tree of this node, even while the search is under way."""
        bounds = [(<Trial>trial).stretch.bound for trial in self.trials]
        return min(self.limit, self.heap.items[0].bound if self.heap.n else INT64_MAX, *bounds)

    def expect(self, int64_t value):
        """Take note that some tree has this value. The search must still find it, or a better one."""
        if value < self.limit:
            self.limit, self.best_place = value + 1, -1

    # A tree of depth 3 or more is searched from Python, a trial at a time.

    def take(self):
        """The next trial, or None if no stretch waits."""
        cdef Trial trial = Trial.__new__(Trial)
        if not self.next_stretch(&trial.stretch):
            return None
        trial.cut = trial.stretch.low + (trial.stretch.high - trial.stretch.low) // 2
        trial.test = trial.stretch.axis, trial.cut
        trial.left_leaves = trial.stretch.left_leaves
        trial.right_leaves = self.n_leaves - trial.left_leaves
        cdef Pair rows = self.relaxed(&trial.stretch, trial.cut)
        trial.left_rows, trial.right_rows = rows.left, rows.right
        self.trials.add(trial)
        return trial

    def limit_of(self, Trial trial):
        """What a tree with this test must beat."""
        return self.limit_at(&trial.stretch, trial.cut)

    def left_limit(self, Trial trial):
        """A bound this high on the left side would rule out the test, and all later ones in its stretch."""
        return self.limit_of(trial) - self.bounds_at(&trial.stretch, trial.stretch.high).right

    def right_limit(self, Trial trial, int64_t left):
        """Likewise on the right, for the earlier ones."""
        cdef Stretch earlier = trial.stretch
        earlier.after = self.bounds_at(&earlier, trial.cut)
        earlier.after.left = max(earlier.after.left, left)
        return self.limit_at(&earlier, earlier.low) - self.bounds_at(&earlier, earlier.low).left

    def offer(self, Trial trial, int64_t value, tree):
        if self.accept(&trial.stretch, trial.cut, value):
            self.tree = tree

    def settle(self, Trial trial, int64_t left, int64_t right):
        """Finish a trial, given bounds on its two sides."""
        cdef Stretch rest = trial.stretch
        self.divide(&rest, trial.cut, left, right, min(trial.left_rows, trial.right_rows) < self.min_rows)
        push(&self.heap, rest)
        self.trials.remove(trial)

    def put_back(self, Trial trial):
        push(&self.heap, trial.stretch)
        self.trials.remove(trial)

    # A tree of depth 2 is searched here, in lanes.

    def weigh_all(self, check):
        """Finish the search. `check` is called now and then, and may raise an error to pause it."""
        if not self.heap.n:
            return
        cdef Lanes lanes = Lanes(self.node, self.min_rows)
        cdef Stumps stumps = Stumps(self.node) if self.is_exact else None
        cdef Py_ssize_t cells = self.node.n_rows * self.node.table.n_columns * self.node.table.width, done
        if self.is_exact:
            stumps.prepare()
        while self.heap.n:
            check()
            with nogil:
                done = 0
                while self.heap.n and done < CELLS_A_CHECK:
                    done += cells * self.weigh_some(lanes, stumps)

    cdef Py_ssize_t weigh_some(self, Lanes lanes, Stumps stumps) except -1 nogil:
        """Share the lanes among the most hopeful stretches. Return the number of passes over the rows."""
        cdef Stretch stretches[ALL]
        cdef Stretch* owner[ALL]
        cdef int32_t cuts[ALL]
        cdef Weighed weighed[ALL]
        cdef Py_ssize_t n_stretches = 0, n = 0, i, share, width, lane
        cdef bint is_relaxed[ALL]
        cdef Tally left, right
        cdef Pair rows
        while n_stretches < ALL and self.next_stretch(&stretches[n_stretches]):
            n_stretches += 1
        if not n_stretches:
            return 0
        lanes.clear()
        for i in reversed(range(n_stretches)):
            width = stretches[i].high - stretches[i].low + 1
            share = min(width, (ALL - n) // (i + 1))
            for lane in range(share):
                owner[n] = &stretches[i]
                cuts[n] = <int32_t>(stretches[i].low + (lane + 1) * width // (share + 1))
                rows = self.relaxed(owner[n], cuts[n])
                is_relaxed[n] = min(rows.left, rows.right) < self.min_rows
                lanes.enter(n, &self.node.axes[stretches[i].axis], cuts[n], rows)
                n += 1
        lanes.weigh()
        for lane in range(n):
            left = left_tally(&self.node.axes[owner[lane].axis], cuts[lane])
            right = Tally(self.node.base - left.base, <int32_t>self.node.n_rows - left.rows, 0)
            weighed[lane].left = lanes.bound(lane, 0, left, owner[lane].left_leaves)
            weighed[lane].right = lanes.bound(lane, 1, right, self.n_leaves - owner[lane].left_leaves)
            self.divide(owner[lane], cuts[lane], weighed[lane].left, weighed[lane].right, is_relaxed[lane])
            if is_relaxed[lane]:
                weighed[lane] = DONE
        for i in range(n_stretches):
            push(&self.heap, stretches[i])
        return 1 + self.try_shortlist(stumps, owner, cuts, weighed, n)

    cdef Py_ssize_t try_shortlist(
        self, Stumps stumps, Stretch** owner, const int32_t* cuts, Weighed* weighed, Py_ssize_t n
    ) noexcept nogil:
        """Offer the tests whose bounds are below the limit, the lowest first. Count the passes."""
        cdef Py_ssize_t n_passes = 0, lane, i
        cdef int64_t value, lowest
        cdef const Axis* axis
        while True:
            lane, lowest = -1, INT64_MAX
            for i in range(n):
                value = weighed[i].left + weighed[i].right
                if value < lowest and value < self.limit_at(owner[i], cuts[i]):
                    lane, lowest = i, value
            if lane < 0:
                return n_passes
            value, axis = lowest, &self.node.axes[owner[lane].axis]
            if self.is_exact:
                stumps.pick_side(axis, cuts[lane], False)
                value, n_passes = stumps.best_value(owner[lane].left_leaves), n_passes + 1
                if value + weighed[lane].right < self.limit_at(owner[lane], cuts[lane]):
                    stumps.pick_side(axis, cuts[lane], True)
                    value += stumps.best_value(self.n_leaves - owner[lane].left_leaves)
                else:
                    value = INT64_MAX
            self.accept(owner[lane], cuts[lane], value)
            weighed[lane] = DONE

    cdef inline int64_t limit_at(self, const Stretch* stretch, int32_t cut) noexcept nogil:
        return self.limit + (self.is_exact and place_of(stretch, cut) < self.best_place)

    cdef inline Weighed bounds_at(self, const Stretch* stretch, int32_t cut) noexcept nogil:
        return between(stretch, left_tally(&self.node.axes[stretch.axis], cut).base, self.steepness)

    cdef inline bint is_open(self, const Stretch* stretch, int32_t cut) noexcept nogil:
        cdef Tally left = left_tally(&self.node.axes[stretch.axis], cut)
        cdef Weighed bounds = between(stretch, left.base, self.steepness)
        return (
            bounds.left + bounds.right < self.limit_at(stretch, cut)
            and self.min_rows <= left.rows <= self.node.n_rows - self.min_rows
        )

    cdef bint next_stretch(self, Stretch* stretch) noexcept nogil:
        """Take the most hopeful, less the cuts at its ends that are ruled out."""
        while self.heap.n:
            stretch[0] = pop(&self.heap)
            if stretch.bound > self.limit:
                self.heap.n = 0
            elif stretch.bound < self.limit_at(stretch, stretch.low):
                while stretch.low <= stretch.high and not self.is_open(stretch, stretch.low):
                    stretch.low += 1
                while stretch.low < stretch.high and not self.is_open(stretch, stretch.high):
                    stretch.high -= 1
                if stretch.low <= stretch.high:
                    return True
        return False

    cdef inline Pair relaxed(self, const Stretch* stretch, int32_t cut) noexcept nogil:
        """The rows that leaves need on each side of a cut, if its bounds are to serve the whole stretch.

        A leaf that is just large enough at another cut may lose here all the rows that lie between the two.
        """
        cdef const Axis* axis = &self.node.axes[stretch.axis]
        if self.min_rows == 1:
            return Pair(1, 1)
        cdef Py_ssize_t rows = left_tally(axis, cut).rows
        return Pair(
            max(self.min_rows - (left_tally(axis, stretch.high).rows - rows), 1),
            max(self.min_rows - (rows - left_tally(axis, stretch.low).rows), 1),
        )

    cdef int divide(
        self, Stretch* stretch, int32_t cut, int64_t left, int64_t right, bint is_relaxed
    ) except -1 nogil:
        """Put the cuts before a weighed one on the heap, and leave those after it in the stretch.

        If its bounds were relaxed and fail to rule it out, it goes on the heap too, to be weighed alone.
        """
        cdef Weighed middle = self.bounds_at(stretch, cut)
        cdef Stretch earlier = stretch[0]
        middle.left, middle.right = max(middle.left, left), max(middle.right, right)
        earlier.high, earlier.after, stretch.low, stretch.before = cut - 1, middle, cut + 1, middle
        if is_relaxed and middle.left + middle.right < self.limit_at(stretch, cut):
            push(&self.heap, Stretch(0, stretch.axis, stretch.left_leaves, cut, cut, middle, middle))
        return push(&self.heap, earlier)

    cdef bint accept(self, const Stretch* stretch, int32_t cut, int64_t value) noexcept nogil:
        if value >= self.limit_at(stretch, cut):
            return False
        self.limit, self.best_place, self.best = value, place_of(stretch, cut), stretch[0]
        self.best.low = self.best.high = cut
        return True
