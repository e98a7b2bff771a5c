# Slicer ships only what is listed here. Testing/test_packaging.py checks the lists against the tree.
set(MODULE_PYTHON_SCRIPTS
  PETAlzheimerTrain.py
  pet_alzheimer_train/__init__.py
  pet_alzheimer_train/baselines/__init__.py
  pet_alzheimer_train/baselines/autoencoder.py
  pet_alzheimer_train/baselines/linear.py
  pet_alzheimer_train/baselines/networks.py
  pet_alzheimer_train/baselines/shuffled.py
  pet_alzheimer_train/baselines/slice_models.py
  pet_alzheimer_train/baselines/volume_cnn.py
  pet_alzheimer_train/bundle/__init__.py
  pet_alzheimer_train/bundle/atlas.py
  pet_alzheimer_train/bundle/baselines.py
  pet_alzheimer_train/bundle/models.py
  pet_alzheimer_train/bundle/sample.py
  pet_alzheimer_train/cohorts/__init__.py
  pet_alzheimer_train/cohorts/adni.py
  pet_alzheimer_train/cohorts/adni_images.py
  pet_alzheimer_train/cohorts/bids.py
  pet_alzheimer_train/cohorts/bids_images.py
  pet_alzheimer_train/cohorts/cells.py
  pet_alzheimer_train/cohorts/cohort.py
  pet_alzheimer_train/cohorts/labels.py
  pet_alzheimer_train/cohorts/plain.py
  pet_alzheimer_train/cohorts/reading.py
  pet_alzheimer_train/cohorts/summary.py
  pet_alzheimer_train/cohorts/visits.py
  pet_alzheimer_train/datasets/__init__.py
  pet_alzheimer_train/datasets/dataset.py
  pet_alzheimer_train/datasets/fingerprints.py
  pet_alzheimer_train/datasets/prepared.py
  pet_alzheimer_train/datasets/splits.py
  pet_alzheimer_train/datasets/workspace.py
  pet_alzheimer_train/evaluation/__init__.py
  pet_alzheimer_train/evaluation/metrics.py
  pet_alzheimer_train/fitting/__init__.py
  pet_alzheimer_train/fitting/adapting.py
  pet_alzheimer_train/fitting/calibration.py
  pet_alzheimer_train/fitting/examples.py
  pet_alzheimer_train/fitting/network.py
  pet_alzheimer_train/fitting/settings.py
  pet_alzheimer_train/fitting/stages.py
  pet_alzheimer_train/report/__init__.py
  pet_alzheimer_train/report/contact_sheet.py
  pet_alzheimer_train/report/exports.py
  pet_alzheimer_train/report/figures.py
  pet_alzheimer_train/report/outputs.py
  pet_alzheimer_train/report/published.py
  pet_alzheimer_train/report/tables.py
  pet_alzheimer_train/study/__init__.py
  pet_alzheimer_train/study/estimate.py
  pet_alzheimer_train/study/experiments.py
  pet_alzheimer_train/study/jobs.py
  pet_alzheimer_train/study/models.py
  pet_alzheimer_train/study/plan.py
  )

set(MODULE_PYTHON_RESOURCES
  pet_alzheimer_train/report/templates/alignments.html
  pet_alzheimer_train/report/templates/study.html
  )

slicerMacroBuildScriptedModule(
  NAME PETAlzheimerTrain
  SCRIPTS ${MODULE_PYTHON_SCRIPTS}
  RESOURCES ${MODULE_PYTHON_RESOURCES}
  )
