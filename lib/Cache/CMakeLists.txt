etymon_add_library(Cache Cache.cpp Folder.cpp Key.cpp LINK Support)
# The key tells builds apart by this id.
target_link_options(EtymonCache INTERFACE LINKER:--build-id)
