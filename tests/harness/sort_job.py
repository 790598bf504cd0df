"""A job that sorts pairs, and the checks that end every fault test."""


class SortJob:
    def __init__(self, cluster, pairs):
        self.cluster, self.sandbox, self.pairs = cluster, cluster.sandbox, pairs

    def build_arguments(self, *options, maps=4, reducers=1, job="secondary-sort", output="out"):
        self.maps, self.reducers, self.output = maps, reducers, output
        shape = "--split-size", self.pairs.get_split_size(maps), "--reducers", reducers
        return job, "in", "--output", output, *shape, *options

    def submit(self, *options, **shape):
        self.id = self.cluster.submit(*self.build_arguments(*options, **shape))
        return self.id

    def submit_and_block_shuffle(self, *options, **shape):
        """Returns once all maps are done. Closing the returned hook unblocks the reducers."""
        fetching = self.sandbox.add_hook("fetch")
        self.cluster.wait_for_tasks(self.submit(*options, **shape), "maps", self.maps)
        return fetching

    def check(self, failed_attempts=0):
        """Asserts that the output and counters match a fault-free run. Returns the job's status."""
        status = self.cluster.wait(self.id)
        assert self.sandbox.read_parts(self.output) == self.pairs.get_expected_parts(self.reducers)
        for counter in "map_input_records", "reduce_input_records":
            assert status["counters"][counter] == len(self.pairs.pairs)
        assert failed_attempts in (None, status["failed_attempts"])
        return status

    def wait_for_failure(self):
        """Asserts that the job fails and publishes nothing. Returns its error."""
        error = self.cluster.wait(self.id, status=1)["error"]
        assert not (self.sandbox / self.output).exists()
        return error
