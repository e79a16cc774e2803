output_dir: results
