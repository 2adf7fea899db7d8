"""Methods, which on every version are named after the class that defines them."""

from walker import released, report


def decorated(method):
    return lambda *arguments: method(*arguments)


class Base:
    def forward(self, label):
        report(label, released.stacks_here())


class Inheriting(Base):
    pass


class Overriding(Base):
    def forward(self, label):
        super().forward(label)


class Outer:
    class Inner:
        @decorated
        def __call__(self, label):
            report(label, released.stacks_here())


class Closing:
    def __next__(self):
        label = "closure"
        report(label, released.stacks_here())
        return lambda: (label, self)


def forward(model):
    report("function", released.stacks_here())


for number in range(300):
    setattr(Closing, f"attribute{number}", number)  # a larger dictionary has wider indexes

Inheriting().forward("inherited")
Overriding().forward("overridden")
Outer.Inner()("decorated")
next(Closing())
forward(Base())
