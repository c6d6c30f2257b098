"""A trace as an animation. `scene` is what both players draw on: `gif` with Pillow, and `page` in a browser."""
