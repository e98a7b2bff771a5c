# Slicer ships only what is listed here. Testing/test_packaging.py checks the lists against the tree.
set(MODULE_PYTHON_SCRIPTS
  PETAlzheimerTrain.py
  pet_alzheimer_train/__init__.py
  pet_alzheimer_train/baseline.py
  pet_alzheimer_train/bundle/__init__.py
  pet_alzheimer_train/bundle/atlas.py
  pet_alzheimer_train/bundle/baselines.py
  pet_alzheimer_train/bundle/models.py
  pet_alzheimer_train/bundle/sample.py
  pet_alzheimer_train/calibration.py
  pet_alzheimer_train/cohort.py
  pet_alzheimer_train/dataset.py
  pet_alzheimer_train/fitting.py
  pet_alzheimer_train/metrics.py
  pet_alzheimer_train/outputs.py
  pet_alzheimer_train/splits.py
  pet_alzheimer_train/stages.py
  pet_alzheimer_train/training.py
  )

set(MODULE_PYTHON_RESOURCES
  pet_alzheimer_train/templates/training.html
  )

slicerMacroBuildScriptedModule(
  NAME PETAlzheimerTrain
  SCRIPTS ${MODULE_PYTHON_SCRIPTS}
  RESOURCES ${MODULE_PYTHON_RESOURCES}
  )
