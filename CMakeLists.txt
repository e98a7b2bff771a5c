cmake_minimum_required(VERSION 3.20.6...3.28.0 FATAL_ERROR)

project(PETAlzheimer)

# The extension has no public address yet. Set the real one here and in Resources/PETAlzheimer.json to publish it.
set(REPOSITORY "https://example.org/SlicerPETAlzheimer")

set(EXTENSION_HOMEPAGE "${REPOSITORY}")
set(EXTENSION_CONTRIBUTORS "The PETAlzheimer developers")
set(EXTENSION_DESCRIPTION "Scores a brain PET as resembling NC, MCI or AD, with an occlusion heatmap, regional SUVR and Centiloids. Research use only: the bundled models learned from simulated scans and are not validated on patients.")
set(EXTENSION_ICONURL "${REPOSITORY}/raw/main/Resources/PETAlzheimer.png")
set(EXTENSION_SCREENSHOTURLS "${REPOSITORY}/raw/main/Resources/Screenshots/reading-room.png")
set(EXTENSION_DEPENDS "NA")

find_package(Slicer REQUIRED)
include(${Slicer_USE_FILE})

add_subdirectory(PETAlzheimer)
add_subdirectory(PETAlzheimerTrain)

include(${Slicer_EXTENSION_GENERATE_CONFIG})
include(${Slicer_EXTENSION_CPACK})
