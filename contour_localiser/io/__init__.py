"""Pictures, annotations, frame sources, records and messages: what goes in and comes out."""
