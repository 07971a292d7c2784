"""Tables that are read a batch at a time: Parquet files, Dask DataFrames, and long tables in memory."""
