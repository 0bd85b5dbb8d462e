# The loops are compiled for this very processor, so the program is not installed.
lockstep_program(mock_kernel_rate tests LINK CUDA::cudart CUDA main.cu
                 FLAGS -std=c++17 -O3 -arch=compute_75 -lineinfo -Xcompiler=-march=native,-fno-math-errno)
set_target_properties(mock_kernel_rate PROPERTIES OUTPUT_NAME kernel_rate)
