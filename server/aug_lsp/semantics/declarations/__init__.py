"""Works out what declarations ask of one another: interfaces of classes, interceptors of their targets, and bindings.

It reads outlines, and turns to bodies only for what a header leaves to inference.
"""
