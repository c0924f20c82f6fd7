"""Read and write file types such as CSV, Parquet and zip, whatever benchmark they hold."""
