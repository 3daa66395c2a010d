"""`dcase TASK run|download|score|list`, the same for every task."""

from pathlib import Path
from typing import Annotated, Any

import typer

from common.console import say
from common.task import Task
from dcasekit import api, options, sound_commands
from dcasekit.text import json_text, listing_text, result_text

Data = Annotated[
    Path | None, typer.Option(metavar="DIR", help="The dataset, or where it goes. [default: DCASE_DATA]")
]
Edition = Annotated[str | None, typer.Option("--edition", "--dataset", metavar="NAME", help="See `list`.")]
System = Annotated[str | None, typer.Option(metavar="NAME", help="See `list`.")]
NoEval = Annotated[bool, typer.Option("--no-eval", help="Do without the evaluation set.")]


def task_commands(task: Task) -> typer.Typer:
    commands = options.command_group(task.title)
    _add_system_commands(commands, task)
    _add_score_command(commands, task)
    if task.has_episodes:
        commands.command()(sound_commands.enroll)
        commands.command()(sound_commands.listen)
    return commands


def _add_score_command(commands: typer.Typer, task: Task) -> None:
    def option(name: str, summary: str, metavar: str | None = None) -> Any:
        return typer.Option(
            f"--{name}",
            metavar=metavar,
            help=summary,
            hidden=name.replace("-", "_") not in task.score_options,
        )

    @commands.command()
    def score(
        reference: Annotated[Path, typer.Option(metavar="PATH", help="The true labels.")],
        estimate: Annotated[Path, typer.Option(metavar="PATH", help="Any system's output.")],
        edition: Edition = None,
        durations: Annotated[Path | None, option("durations", "Each clip's length.", "FILE")] = None,
        bootstrap: Annotated[int, option("bootstrap", "Add intervals from this many samples.", "N")] = 0,
        verify: Annotated[bool, option("verify", "Also run the organisers' packages.")] = False,
        distance_unit: Annotated[
            str | None, option("distance-unit", "Of the estimate, if not the row form's.", "m|cm")
        ] = None,
        cartesian: Annotated[bool, option("cartesian", "2020: angles between the vectors as given.")] = False,
        as_json: options.Json = False,
    ) -> None:
        """Compute the official metrics."""
        metrics = api.score(
            task.name,
            reference,
            estimate,
            edition=edition,
            durations=durations,
            bootstrap=bootstrap,
            verify=verify,
            distance_unit=distance_unit,
            cartesian=cartesian,
        )
        print(json_text(metrics) if as_json else task.job("metrics").describe(metrics))


def _add_system_commands(commands: typer.Typer, task: Task) -> None:
    def episodes(name: str, summary: str, metavar: str | None = None) -> Any:
        return typer.Option(f"--{name}", metavar=metavar, help=summary, hidden=not task.has_episodes)

    @commands.command()
    def run(
        edition: Edition = None,
        system: System = None,
        data: Data = None,
        demo: Annotated[bool, typer.Option("--demo", help="Use a miniature corpus made in code.")] = False,
        out: Annotated[
            Path | None, typer.Option(metavar="RUN", help="The run folder. [default: under runs/]")
        ] = None,
        seed: Annotated[
            int, typer.Option(metavar="N", help="Seeds weights, batches and validation clips.")
        ] = 0,
        config: Annotated[
            Path | None, typer.Option(metavar="FILE", help="YAML that changes settings.")
        ] = None,
        assignments: options.Set = None,
        network: options.Network = None,
        final: Annotated[
            bool, typer.Option("--final", help="Then train again on all labelled clips.")
        ] = False,
        no_eval: NoEval = False,
        energy: Annotated[
            bool | None,
            typer.Option(
                "--energy/--no-energy",
                help="Measure energy with CodeCarbon. [default: where the rules ask for it]",
                show_default=False,
            ),
        ] = None,
        shots: Annotated[int | None, episodes("shots", "Only this many shots.", "1|2|4")] = None,
        openness: Annotated[
            str | None, episodes("openness", "Only this openness.", "low|middle|high")
        ] = None,
        trios: Annotated[bool, episodes("trios", "The trios in place of the full set.")] = False,
        as_json: options.Json = False,
    ) -> None:
        """Fetch, train, score and write outputs. Run it again to resume."""
        try:
            result = api.run(
                task.name,
                edition=edition,
                system=system,
                data=data,
                demo=demo,
                out=out,
                seed=seed,
                config=config,
                settings=options.parse_set(assignments),
                network=network,
                final=final,
                evaluate=not no_eval,
                energy=energy,
                shots=shots,
                openness=openness,
                trios=trios,
            )
        except KeyboardInterrupt:
            say("Stopped. Repeat the command to resume.")
            raise
        print(json_text(result.metrics) if as_json else result_text(task, result))

    @commands.command()
    def download(edition: Edition = None, data: Data = None, no_eval: NoEval = False) -> None:
        """Fetch and unpack the data, and do no more."""
        for folder in api.download(task.name, edition=edition, data=data, evaluate=not no_eval):
            print(folder)

    @commands.command("list")
    def list_(edition: Edition = None, system: System = None) -> None:
        """Show editions, systems and their settings."""
        print(listing_text(task, edition, system))
