# In the order of packaging/layers.txt.
foreach(folder base io settings model partition plan estimate schedule simulate planner export data hub run remote elsewhere api device engine train)
  add_subdirectory(${folder})
endforeach()
