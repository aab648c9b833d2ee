"""The execution of fit jobs: the cache, the workers and the cluster. It affects no score."""
