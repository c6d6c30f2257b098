"""Maps, and the places on them. Input is checked here, once, and what differs between kinds of map is answered here.

Read `space` for what users see, `network` for what searches see, and `walk` for what scores and writers see of routes.
`grid` and `graph` each implement those three. A new kind of move belongs in one of them.
"""
