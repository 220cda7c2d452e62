"""Where queries run: in this process, on partitions kept on disk, or on Dask."""
