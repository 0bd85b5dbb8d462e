lockstep_add_folders(*)
