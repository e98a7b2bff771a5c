"""Work on the MRML scene. It needs no Qt and no application, only the scene and the application logic."""
