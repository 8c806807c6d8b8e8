package cli

import (
	"cmp"
	"path/filepath"
	"time"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/run"
	"github.com/dvkit/dvkit/internal/run/artifacts"
	"github.com/dvkit/dvkit/internal/workspace"
)

// targetDir is the folder for artifacts. As in dbt, a relative path counts from the project.
func (a *app) targetDir(w *workspace.Workspace) string {
	return fromRoot(w, cmp.Or(a.settings.get("target-path"), w.TargetPath))
}

func fromRoot(w *workspace.Workspace, dir string) string {
	if filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(w.Root, dir)
}

func sameFolder(a, b string) bool {
	a, _ = filepath.Abs(a)
	b, _ = filepath.Abs(b)
	return a == b
}

// writeArtifact only warns of a failure: the warehouse is as it should be, and the project's folder may be read-only.
func (a *app) writeArtifact(w *workspace.Workspace, write func(dir string) error) {
	if a.settings.noArtifacts {
		return
	}
	if err := write(a.targetDir(w)); err != nil {
		var problems diag.List
		problems.Warnf(diag.Pos{}, "an artifact was not written: %v", err).
			WithHint("choose a folder with --target-path, or add --no-write-json")
		problems.Print(a.stderr, a.files)
	}
}

func (a *app) writeManifest(w *workspace.Workspace) {
	a.writeArtifact(w, func(dir string) error {
		err := a.manifest.Write(dir)
		if err == nil {
			a.events.ManifestWritten(filepath.Join(dir, artifacts.ManifestFile))
		}
		return err
	})
}

// completeManifest writes dbt's form again, now with the compiled SQL.
func (a *app) completeManifest(w *workspace.Workspace) {
	if a.settings.asDbt && a.writesManifest {
		a.writeManifest(w)
	}
}

func (a *app) writeRunResults(w *workspace.Workspace, results []run.Result, start time.Time) {
	args := artifacts.Arguments{Select: a.settings.include, Exclude: a.settings.exclude, FullRefresh: a.settings.fullRefresh}
	args.Repeat = a.repeat(w)
	a.keepMissingBatches(results)
	if a.settings.asDbt {
		args.ProfilesDir = a.profilesFolder(w)
	}
	a.writeArtifact(w, func(dir string) error { return a.manifest.WriteRunResults(dir, results, args, time.Since(start)) })
	a.completeManifest(w)
}

func (a *app) writeFreshness(w *workspace.Workspace, results []run.Result, start time.Time) {
	a.writeArtifact(w, func(dir string) error { return a.manifest.WriteFreshness(dir, results, time.Since(start)) })
}
