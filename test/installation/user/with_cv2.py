"""Does what with_net.cpp does."""

import sys

import cv2
import numpy as np

net = cv2.dnn.readNet(sys.argv[1])
net.setPreferableBackend(cv2.dnn.DNN_BACKEND_CUDA)
net.setInput(np.float32([[1, 2], [3, 4]]))
print(f"{net.forward().item():g}")
